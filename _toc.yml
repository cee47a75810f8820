format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: book/quickstart
      - file: book/running
  - caption: The first paper
    chapters:
      - file: notebooks/drift
      - file: notebooks/svm
      - file: notebooks/text
        title: From text to vectors (optional)
      - file: notebooks/xi_alpha
      - file: notebooks/strategies
      - file: notebooks/explorer
      - file: notebooks/results
      - file: notebooks/weights
        title: What a weight is worth (optional)
      - file: notebooks/transduction
        title: Learning from unlabelled stories (optional)
      - file: notebooks/topics
        title: One window per topic (optional)
  - caption: The second paper
    chapters:
      - file: notebooks/adacc
      - file: notebooks/adacc_results
  - caption: Do they replicate?
    chapters:
      - file: notebooks/claims
  - caption: Beyond the papers (optional)
    chapters:
      - file: notebooks/drift_classifier
      - file: notebooks/transfer
  - caption: Use it (optional)
    chapters:
      - file: notebooks/own_data
      - file: book/files
      - file: book/filter
      - file: book/recipes
      - file: book/saving
      - file: notebooks/sweeps
  - caption: Your turn
    chapters:
      - file: notebooks/project
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/api
      - file: book/paper_index
      - file: book/departures
      - file: book/speed
      - file: book/bibliography
