# The paper's claims. featpop.report.reproduction.claims describes the keys.
citation: Kamarudin, Maple, Watson and Safa, 2017
inputs:
  darpa: DARPA 1999's packets of the server 172.16.114.50 (at least 12,298 attack rows to test)
  iscx: ISCX 2012's flows of the server 192.168.5.122 (at least 28,329 attack rows to test)
  runs: two or more runs
claims:
  - claim: Features selected on DARPA 1999
    source: Table 5
    published: 10
    needs: [darpa, runs]
    measure: selected_count
  - claim: Detection rate on DARPA 1999
    source: Table 8
    published: 95.84%
    needs: [darpa, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: detection_rate}
  - claim: False-alarm rate on DARPA 1999
    source: Table 7
    published: 0.13%
    needs: [darpa, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: false_alarm_rate}
  - claim: False-alarm rate of the first stage alone on DARPA 1999
    source: Table 7
    published: 5.1%
    needs: [darpa, runs]
    measure: mean_rate
    of: {model: statistical, rate: false_alarm_rate}
  - claim: Bound on the detection rate on DARPA 1999
    source: Abstract
    published: 95%
    bound: at least
    needs: [darpa, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: detection_rate}
  - claim: Bound on the false-alarm rate on DARPA 1999
    source: Abstract
    published: 1%
    bound: at most
    needs: [darpa, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: false_alarm_rate}
  - claim: Features selected on ISCX 2012
    source: Table 6
    published: 4
    needs: [iscx, runs]
    measure: selected_count
  - claim: Detection rate on ISCX 2012
    source: Table 9
    published: 99.66%
    needs: [iscx, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: detection_rate}
  - claim: False-alarm rate on ISCX 2012
    source: Table 7
    published: 0.08%
    needs: [iscx, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: false_alarm_rate}
  - claim: False-alarm rate of the first stage alone on ISCX 2012
    source: Table 7
    published: 3.5%
    needs: [iscx, runs]
    measure: mean_rate
    of: {model: statistical, rate: false_alarm_rate}
  - claim: Bound on the detection rate on ISCX 2012
    source: Abstract
    published: 95%
    bound: at least
    needs: [iscx, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: detection_rate}
  - claim: Bound on the false-alarm rate on ISCX 2012
    source: Abstract
    published: 1%
    bound: at most
    needs: [iscx, runs]
    measure: mean_rate
    of: {model: uiad_as_published, rate: false_alarm_rate}
