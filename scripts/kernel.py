from featpop.evaluation.warmup import compile_kernel
from featpop.job import started

with started() as job:
    compile_kernel()
    job.output.done.touch()
