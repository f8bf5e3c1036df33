"""Read raw files into columns of cells.

Start with `featpop.io.reader.open_source`, which opens any supported file as a
`featpop.io.source.Source`. A `featpop.io.formats.Format` says what the file's columns mean, and
`featpop.io.cells` and `featpop.io.times` turn its cells into numbers, text or times.
"""
