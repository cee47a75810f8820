format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: notebooks/explorer
  - caption: Use it
    chapters:
      - file: book/files
      - file: notebooks/sweeps
  - caption: Reference
    chapters:
      - file: notebooks/build_info
