format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: book/quickstart
      - file: book/running
      - file: notebooks/drift
      - file: notebooks/explorer
  - caption: The first paper
    chapters:
      - file: notebooks/text
      - file: notebooks/svm
      - file: notebooks/xi_alpha
      - file: notebooks/strategies
      - file: notebooks/results
      - file: notebooks/weights
      - file: notebooks/estimates
      - file: notebooks/transduction
      - file: notebooks/topics
  - caption: The second paper
    chapters:
      - file: notebooks/adacc
      - file: notebooks/adacc_results
      - file: notebooks/adacc_ablation
  - caption: Beyond them
    chapters:
      - file: notebooks/claims
      - file: notebooks/robustness
      - file: notebooks/drift_classifier
      - file: notebooks/recovery
      - file: notebooks/transfer
  - caption: Use it
    chapters:
      - file: notebooks/own_data
      - file: book/files
      - file: book/filter
      - file: book/recipes
      - file: book/saving
      - file: notebooks/sweeps
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/api
      - file: book/paper_index
      - file: book/departures
      - file: book/speed
      - file: notebooks/build_info
      - file: book/bibliography
