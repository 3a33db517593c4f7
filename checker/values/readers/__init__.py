"""The table of value readers: for each type that can be compared, the function that turns it into a Value.

A type is listed by name, as "numpy.ndarray", so no library is imported until one of its values is met.
"""

from checker.values.readers import for_numpy, for_objects, for_pandas, for_python, for_scipy, for_sympy, for_tables
from checker.values.readers.protocol import Reader

READERS: dict[str, Reader] = {
    **for_python.READERS,
    **for_objects.READERS,
    **for_numpy.READERS,
    **for_pandas.READERS,
    **for_scipy.READERS,
    **for_sympy.READERS,
    **for_tables.READERS,
}
