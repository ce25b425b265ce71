"""The quick part of the corpus, on the system's Mono."""

import sys

from corpus import score

if __name__ == "__main__":
    sys.exit(score.main(["--quick", *sys.argv[1:]]))
