"""The array API's devices. Every back end computes in the host's memory, so there is one."""

CPU = "cpu"


def check_device(device: object) -> None:
    """Raises unless `device` is None or the CPU."""
    if device is not None and device != CPU:
        raise ValueError(
            f"the only device is {CPU!r}, not {device!r}; choose a back end with jiffy.options"
        )
