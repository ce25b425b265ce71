# Tests of libtenure itself.
