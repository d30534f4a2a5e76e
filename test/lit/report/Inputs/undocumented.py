"""usage: undocumented.py HEADER PAGE. Fails if the page lacks one of the header's reason codes."""

import re
import sys
from pathlib import Path

header, page = (Path(path).read_text() for path in sys.argv[1:])
codes = re.findall(r'Reason \w+\{"([a-z-]+)"\}', header)
missing = [code for code in codes if f"| `{code}` |" not in page]
assert codes and not missing, missing
