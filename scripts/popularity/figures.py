from featpop.job import started
from featpop.report.figures import save_figures
from featpop.report.page import write_section
from featpop.selection.sampler import load_samplers
from featpop.studies.popularity.figures import figures
from featpop.studies.popularity.results import Results

with started() as job:
    results = Results.load(job.settings["config"], job.input.store, job.input.tidy)
    samplers = load_samplers(job.input.pools, [], **job.settings["sampling"])
    saved = save_figures(job.output.figures, figures(results, samplers), results.synthetic)
    write_section(job.output.section, figures=saved)
