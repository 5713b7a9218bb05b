"""The benchmark: ccosil against baseline libraries, and its scaling with input size."""
