# The navigation of the manual's web site.
root: index
defaults:
  titlesonly: true
subtrees:
  - entries:
      - file: tutorial
  - caption: Guides
    entries:
      - file: reproduction
      - file: own-data
      - file: own-methods
      - file: benchmark
      - file: running
      - file: workflow
  - caption: Detectors
    entries:
      - file: detection
      - file: alerts
      - file: transfer
  - caption: Explanation
    entries:
      - file: method
      - file: report
      - file: audit
      - file: results
      - file: performance
      - file: glossary
  - caption: Companion studies
    entries:
      - file: sampling
      - file: ccaid
      - file: uiad
      - file: algorithm-selection
  - caption: Reference
    entries:
      - file: configuration
      - file: commands
      - file: api
      - file: formats
      - file: outputs
      - file: architecture
