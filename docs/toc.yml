root: index
subtrees:
  - caption: Getting started
    entries:
      - file: getting-started/installing
      - file: getting-started/tutorial
      - file: getting-started/choosing
  - caption: Guides
    entries:
      - file: guides/benchmarks
      - file: guides/checkpoints
      - file: guides/questionnaires
      - file: guides/jobs
      - file: guides/judging
      - file: guides/embedding
      - file: guides/large-runs
      - file: guides/assistants
      - file: guides/switching
  - caption: How it works
    entries:
      - file: how-it-works/methods
      - file: how-it-works/informed
      - file: how-it-works/validation
      - file: how-it-works/trust
      - file: how-it-works/selection
      - file: how-it-works/assessment
      - file: how-it-works/matching
      - file: how-it-works/imputation
      - file: how-it-works/verdicts
      - file: how-it-works/study
      - file: how-it-works/accuracy
      - file: how-it-works/speed
      - file: architecture
  - caption: Reference
    entries:
      - file: reference/commands
      - file: reference/files
      - file: reference/harness
      - file: reference/instrument
      - file: reference/inference
      - file: reference/plots
      - file: reference/formats
      - file: reference/api
        entries:
          - file: reference/api/skillinfer
          - file: reference/api/validation
          - file: reference/api/evaluation
          - file: reference/api/methods
          - file: reference/api/io
          - file: reference/api/visualization
          - file: reference/api/compat
          - file: reference/api/cpp
