"""Running code as if the machine were in another time zone."""

import os
import time
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def local_zone(name):
    try:
        with patch.dict(os.environ, TZ=name):
            time.tzset()
            yield
    finally:
        time.tzset()
