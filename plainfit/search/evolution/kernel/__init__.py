"""The search's inner loop, compiled by numba. Python enters it only through `entry`."""
