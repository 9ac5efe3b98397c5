# For conda users: `conda env create -f environment.yml`, `conda activate scnoise`, then any make target.
# The packages are those that make would put in .venv, at the same pinned versions.
name: scnoise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - make
  - pip
  - pip:
      - --requirement requirements/main.txt
      - --editable .
