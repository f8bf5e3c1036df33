from featpop.data import official
from featpop.data.download import download
from featpop.job import started

with started() as job:
    name, address = job.settings["name"], job.settings["mirror"] or official.ADDRESS
    download(
        f"{address.rstrip('/')}/{name}",
        job.output.file.with_name(f"{name}.unfinished"),
        job.output.file,
        size=official.BYTES[name],
        sha256=official.SHA256[name],
    )
