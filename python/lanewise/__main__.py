"""`python -m lanewise` is the command `lanewise`."""

from ._commands import lanewise

lanewise()
