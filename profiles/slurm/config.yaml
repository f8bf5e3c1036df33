# Needs `pip install snakemake-executor-plugin-slurm`. Name your account and partition with
#   --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 100
local-cores: 2 # the cheap rules run where Snakemake does, often a shared login node
retries: 2 # each attempt asks for twice the memory and time
latency-wait: 60
