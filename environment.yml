# conda env create -f environment.yml && conda activate driftlib && driftlib book
# Binder builds from this file too. The packages are the pinned ones that `make book` uses.
name: driftlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -r requirements.txt
      - -e .
