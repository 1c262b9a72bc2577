"""Run the benchmarks: all of them, or the parts that are named.

    python benchmarks/run.py DATA --peers PYTHON [PART ...]

docs/speed.md says what DATA holds. PYTHON is an interpreter that has the packages of peers.txt;
the part `esm` also needs torch and transformers in it.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import dssp
import rivals
import scale


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--peers", required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 15_000, 100_000])
    parser.add_argument("--no-methods", action="store_true", help="time the commands alone")
    parser.add_argument("--share", type=float, default=1, help="of the input, for slow peers")
    parser.add_argument("--largest", type=int, default=1_000_000, help="for the part `scale`")
    given = parser.parse_intermixed_args()
    data, with_peers = given.data, [given.data, "--peers", given.peers]

    def script(name, *arguments):
        command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
        return lambda _: subprocess.run(command).returncode

    parts = {
        "commands": lambda work: commands.run(data, work, given.sizes, not given.no_methods),
        "rivals": lambda work: rivals.run(data, work, rivals.Peers(given.peers, given.share)),
        "scale": lambda work: scale.run(data, work, given.largest),
        "cluster": lambda work: scale.run_cluster(data, work),
        "dssp": lambda work: dssp.run(data, work),
        "jackknife": script("jackknife"),
        "redundancy": script(
            "redundancy", data / "scope/scope-2.08-40.fa.gz", "--where", "class <= 'd'"
        ),
        **{name: script(name, *with_peers) for name in ("descriptors", "pssm_reader", "esm")},
    }
    if unknown := set(given.parts) - parts.keys():
        parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(parts)}")
    failed = False
    for part in given.parts or parts:
        with tempfile.TemporaryDirectory() as work:
            failed |= bool(parts[part](Path(work)))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
