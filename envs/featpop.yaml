# The jobs' environment under `--sdm conda`. featpop itself comes from where Snakemake found it.
channels: [conda-forge]
dependencies:
  - python >=3.11
  - charset-normalizer >=3.4
  - defusedxml >=0.7
  - dpkt >=1.9.8
  - jinja2 >=3.1
  - liac-arff >=2.5
  - lightgbm >=4.6
  - markupsafe >=2.1
  - matplotlib-base >=3.9
  - numba >=0.61
  - numpy >=2.2
  - pandas >=2.2
  - py-xgboost >=3 cpu*
  - psutil >=6
  - pyarrow >=26
  - pydantic >=2.10
  - pymoo >=0.6.1.5
  - pyyaml >=6
  - requests >=2.32
  - scikit-learn >=1.6
  - scipy >=1.15
  - seaborn >=0.13
  - statsmodels >=0.14.5
  - tqdm >=4.66
  - pip
  - pip: ["boruta>=0.4.3", "catboost>=1.2.8", "mrmr-selection>=0.2.8", "nfstream>=6.6", "clevercsv>=0.8", "python-calamine>=0.12"]
