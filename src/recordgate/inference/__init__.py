"""`infer`: writes a contract from the data, and finds the few records that are unlike the rest.

A first pass profiles every record and samples some. Those suggest guesses. A validation tries
them on all the records, and those that hold stay. A budget then allows about twice today's share of
each fault.
"""
