from featpop.data.demo import write_day
from featpop.job import started

with started() as job:
    write_day(job.settings["day"], job.output.flows)
