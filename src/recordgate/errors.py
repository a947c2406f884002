"""The one exception that recordgate raises on purpose."""


class RecordgateError(Exception):
    """The job could not run. Bad data is never an exception: it is a finding in a report."""


class Denied(RecordgateError):
    """The user has no right to list, read or write a file or a folder."""


class TooManyFindings(RecordgateError):
    """More distinct findings than a report may hold."""


class NothingChecked(RecordgateError):
    """The job was built and, as Beam's flags asked, not run. So there is no report."""
