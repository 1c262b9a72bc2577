"""The largest input that is read. Each limit is well above real use."""

MEGABYTE = 1 << 20

SEQUENCE_LENGTH = 100_000
"""Residues in one protein. Titin has about 35,000."""

NAME_LENGTH = 1000

RECORD_SIZE = 16 * MEGABYTE
"""One FASTA record, or one line of a table. Past it, the rest of the file is not read."""

FILE_SIZE = 300 * MEGABYTE
"""A file that is read whole: coordinates, DSSP's output, a workbook."""

PROFILE_SIZE = 64 * MEGABYTE
"""A PSSM, an .hhm or a .horiz file. Titin's PSSM has 7 MB."""

STREAM_SIZE = 20_000 * MEGABYTE
"""A file that is read record by record: FASTA, a table, a classification, search hits."""

EXPANSION = 250
"""How many times its own size a compressed file may unpack to, once past `FREE_EXPANSION`."""

FREE_EXPANSION = 64 * MEGABYTE

NESTING = 4
"""Archives within archives."""
