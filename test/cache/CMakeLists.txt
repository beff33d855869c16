# Tests of cache/.
