usage:
  mandatory-flags:
    desc: Install featpop first, with `pip install .` in a clone. Without a config of your own, the demo runs.
    flags: --configfile my.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
