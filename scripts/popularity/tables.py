from featpop.job import started
from featpop.report.page import write_section
from featpop.report.writers import write_tables
from featpop.studies.popularity.audit_tables import audit_tables
from featpop.studies.popularity.claims import claims
from featpop.studies.popularity.findings import answer
from featpop.studies.popularity.paper_tables import vote_tables
from featpop.studies.popularity.results import Results
from featpop.studies.popularity.trust_tables import trust_tables

with started() as job:
    results = Results.load(job.settings["config"], job.input.store, job.input.tidy)
    found = answer(results)
    groups = {
        "How far to trust the lists": list(trust_tables(results)),
        "The audit": list(audit_tables(results)),
        "The calibrated vote": list(vote_tables(results, "calibrated")),
        "The paper's tables": [*vote_tables(results, "paper"), *claims(results)],
    }
    tables = [table for group in (*reversed(groups.values()), found.tables) for table in group]
    write_tables(job.output.tables, "Feature popularity", tables, results.synthetic)
    write_section(job.output.section, answer=found, tables=groups)
