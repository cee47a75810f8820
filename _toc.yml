format: jb-book
root: book/intro
parts: []
