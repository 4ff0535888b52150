import pkgutil
import sys
from importlib import import_module

import benchmarks

topics = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name not in ("__main__", "common", "networks")]
if len(sys.argv) < 2 or sys.argv[1] not in topics:
    sys.exit(f"usage: python -m benchmarks TOPIC [--help]\ntopics: {', '.join(topics)}")
import_module(f"benchmarks.{sys.argv[1]}").main(sys.argv[2:])
