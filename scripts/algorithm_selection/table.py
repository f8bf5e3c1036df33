import numpy as np

from featpop.data.sample import at_most
from featpop.errors import InputError
from featpop.job import started
from featpop.seeds import generator
from featpop.studies.algorithm_selection.repository import cancer, table

with started() as job:
    key, source, max_rows, seed = (job.settings[n] for n in ("key", "source", "max_rows", "seed"))
    try:
        sample = table(**source) if source else cancer()
    except InputError as error:  # the reader's messages speak of the keys under `data`
        raise InputError(
            str(error).replace("data.label", f"{key}.label").replace("data.drop", f"{key}.drop")
        ) from None
    rows = np.arange(len(sample.rows))
    sample[np.sort(at_most(rows, max_rows or len(rows), generator(seed, key)))].save(
        job.output.sample
    )
