"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all, each in its own process."""

import os
import platform
import subprocess
import sys

NAMES = (
    "solver",
    "methods",
    "combiners",
    "covariates",
    "series",
    "distributions",
    "reading",
    "end_to_end",
    "footprint",
    "guard_accuracy",
    "guard_agreement",
    "guard_plausibility",
    "guard_challenges",
    "guard_cost",
    "registry",
    "queries",
    "routes",
    "interfaces",
    "pages",
    "load",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark {unknown.pop()}. There are: {' '.join(NAMES)}")
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)
