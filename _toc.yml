format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: book/quickstart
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
  - caption: Use it
    chapters:
      - file: notebooks/own_data
      - file: book/files
      - file: book/saving
      - file: notebooks/sweeps
  - caption: Reference
    chapters:
      - file: book/api
      - file: notebooks/build_info
      - file: book/bibliography
