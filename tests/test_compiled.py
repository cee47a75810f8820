from driftlib._compiled import compiled


def test_a_kernel_that_cannot_be_cached_still_compiles():
    kernel = compiled()(eval("lambda x: x + 1"))  # no file, so nowhere to cache
    assert kernel(1) == 2 and kernel.signatures
