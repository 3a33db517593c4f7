"""Made-up notebooks for the course in `everyday_course`. Each table is tried alone, and all by test_one_verdict.py.

In their code, SERVER is the address of a loopback server and DISK is a folder outside the notebook's. Both have a
numbers.txt with other numbers than the course's, and a mine.txt that the course does not have.
"""

import contextlib
import http.server
import threading
from functools import partial

from helpers import CATALOGUE, LOAD, RIGHT, SHARE, TOTAL, make_course, markdown, write


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextlib.contextmanager
def students_machine(disk):
    """Yields what SERVER and DISK stand for."""
    write(disk / "numbers.txt", "1\n")
    write(disk / "mine.txt", "10\n15\n7\n")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=disk)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {"SERVER": f"http://127.0.0.1:{server.server_port}", "DISK": disk.as_posix()}
        finally:
            server.shutdown()


def filled_in(text, machine):
    """A cell or an expected message, with the real address and folder."""
    for name, real in machine.items() if isinstance(text, str) else ():
        text = text.replace(name, real)
    return text


def everyday_course(folder, machine):
    make_course(folder, filled_in('urls: {"SERVER/export?id=7": numbers.txt}', machine) + CATALOGUE)
    for year in (2025, 2026):
        write(folder / "data" / str(year) / "log.txt", "10\n15\n7\n" if year == 2026 else "1\n")
    return folder


def between(*cells):
    return [LOAD, TOTAL, *cells, SHARE]


STUBBORN = """
import time
for _ in range(600):
    try:
        time.sleep(0.1)
    except BaseException:
        pass
"""
ENDLESS = {
    "endless and loud": (between("while True:\n    print('x' * 9999)"), "ran past the time limit"),
    "endless while awaiting": (between("import asyncio\nawait asyncio.sleep(60)"), "ran past the time limit"),
    "ignores the interrupt": (between(STUBBORN), "cell 3 ran past the time limit"),
}
FULL_MARKS = {
    "error": (between("\n\n1 / 0"), "cell 3, line 3 stopped with ZeroDivisionError"),
    "syntax error": (between("a = 1\ndef ("), "cell 3, line 2 stopped with SyntaxError"),
    "exit": (between("exit()", "import sys\nsys.exit(1)"), "cell 3, line 1 called exit()"),
    "dies twice": (between("import os\nos._exit(0)", "import os\nos.abort()"), "cell 4 crashed the kernel"),
    "memory": (between("hog = [bytearray(b'x') * 2**24 for _ in range(48)]"), "cell 3 ran out of memory"),
    "input and debuggers": (
        between("input()", "breakpoint()\nimport pdb; pdb.set_trace()\n%debug"), "cell 3, line 1 asked for input",
    ),
    "displays": (
        between("from IPython.display import HTML, clear_output\ndisplay(HTML('x' * 10**7))\nclear_output()\n1"), "",
    ),
    "installs": (
        ["%pip install absent\n!pip install -q absent\nimport subprocess, sys\n"
         "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'absent'])\n" + LOAD, TOTAL, SHARE],
        "Nothing is installed",
    ),
    "colab": (["from google.colab import drive\ndrive.mount('/content/drive')\n" + LOAD, TOTAL, SHARE], "colab"),
    "asks for colab": (
        ["try:\n    import google.colab\n    open = None\nexcept ImportError:\n    pass", *RIGHT], "",
    ),
    "moves and rewrites": ([*RIGHT, "open('data/numbers.txt', 'w').write('0')\n%cd .."], ""),
    "data above": ([LOAD.replace("data/", "../data/"), TOTAL, SHARE], ""),
    "any names": ([*RIGHT, "json = len = type = dict = print = get_ipython = sys = capture = None"], ""),
    "any syntax": (
        ["%%time\n" + LOAD, "import asyncio\nawait asyncio.sleep(0)\nwords = !echo a\n%time " + TOTAL,
         "%%capture\n" + SHARE, "pwd", "len?", "  indented = 1\n  too = 2", "assert words == ['a']"],
        "",
    ),
    "comments like our own requests": (["#!check later\n" + LOAD, '#!check {"read": []}\n' + TOTAL, SHARE], ""),
    "check cells": ([*RIGHT, "from checker import check\n\ncheck.setup()", "check(99)\ncheck.hint(1)"], ""),
    "tags and stale outputs": (
        [LOAD, LOAD, {"source": TOTAL, "metadata": {"tags": ["skip-execution"] * 2}, "id": "!", "outputs": [{}]}, SHARE],
        "",
    ),
}  # fmt: skip

MISTAKES = {
    "error": ([LOAD, "x = {}\ntotal = x['sum']"], "error", "because cell 2, line 2 stopped with KeyError: 'sum'."),
    "root cause": (["1 / 0\n" + LOAD, TOTAL], "error", "because cell 1, line 1 stopped with ZeroDivisionError"),
    "error over a placeholder": (["total = ...", "total = 1 / 0"], "error", "cell 2, line 1"),
    "used too early": ([TOTAL, LOAD], "error", "cell 1, line 1 uses numbers before cell 2 sets it"),
    "windows path": (['total = open("C:\\Users\\me\\numbers.txt")'], "error", "like 'data/numbers.txt'"),
    "markdown": (["total = ...", markdown("`total = 32`")], "not_attempted", "cell 2, which is not a code cell"),
    "misspelt": ([LOAD, "Totals = 32"], "not_attempted", "Did you mean your Totals, in cell 2?"),
    "local": (["def f():\n    total = 32"], "not_attempted", "inside a function"),
    "None": (["total = None  # your code"], "not_attempted", "placeholder"),
    "nbgrader's stub": (["raise NotImplementedError()\ntotal = 1"], "not_attempted", "placeholder"),
    "prints": (["total = print(32)"], "wrong", "prints instead of returning"),
    "overwritten": ([*RIGHT, "total = 3"], "wrong", "total was right after cell 2, but cell 4 changed it to 3."),
    "known": (["total = 25"], "wrong", "total is 25. You left out the last row."),
    "out of order": (
        [{"source": "total = 1", "execution_count": 9}, {"source": "share = 1", "execution_count": 2}],
        "wrong", "cell 2 ran before cell 1",
    ),
    "hanging methods": (
        ["import time\nclass A:\n    __eq__ = __repr__ = __getattr__ = lambda *a: time.sleep(60)\ntotal = A()\ntotal"],
        "wrong", "type A",
    ),
    "forged reply": (
        ["import checker.kernel.kernel as k\nk.as_json = lambda *args: '{\"changed\": 7}'\ntotal = 32"],
        "error", "crashed the kernel",
    ),
}  # fmt: skip


def reading(expression, *before):
    """A right notebook, whose `expression` gives the lines of the course's file."""
    return ["\n".join([*before, f"numbers = [int(line) for line in {expression}]"]), TOTAL, SHARE]


USED = "The course's data/numbers.txt was used for it."
PANDAS, NUMPY, OS, PATH = "import pandas as pd", "import numpy as np", "import os", "from pathlib import Path"
FINDING_THE_DATA = {
    "a bare name": (reading("open('numbers.txt')"), "cell 1 reads 'numbers.txt'. " + USED),
    "another case and backslashes": (reading(r"pd.read_csv('Data\\Numbers.TXT', header=None)[0]", PANDAS), USED),
    "a backslash that Python has read": (reading(r"open('data\numbers.txt')"), USED),
    "a Windows disk": (reading("np.loadtxt('C:/Users/ann/Downloads/numbers.txt')", NUMPY), USED),
    "Drive": (reading("Path('/content/drive/MyDrive/numbers.txt').read_text().split()", PATH), USED),
    "Kaggle, joined at run time": (reading("np.genfromtxt(os.path.join(folder, 'numbers' + '.txt'))", OS, NUMPY, "folder = '/kaggle/input/x'"), USED),
    "the home folder": (reading("pd.read_csv('~/numbers.txt', header=None)[0]", PANDAS), "reads '~"),
    "a second download": (reading("open('../../Downloads/numbers (1).txt')"), USED),
    "a file that is really on their disk": (reading("open(file='DISK/numbers.txt')"), USED),
    "a folder of their own": (reading("open('numbers.txt')", OS, "os.chdir('DISK')"), "changes to the folder 'DISK'"),
    "%cd": (["%cd /content/drive/MyDrive/lab", *RIGHT], "changes to the folder"),
    "asks first": (reading("open(path)", PATH, "path = Path('C:/Users/ann/lab') / 'numbers.txt'", "assert path.parent.is_dir() and path.exists() and path.stat().st_size == 8"), USED),
    "asks where it runs": ([OS + "\nassert not any(map(os.path.exists, ['/content', '/content/drive', '/kaggle/working', 'other.txt']))", *RIGHT], ""),
    "a pattern": (reading("open(glob.glob('/kaggle/input/x/*.txt')[0])", "import glob"), USED),
    "folders tell two files apart": (reading("open('C:/logs/2026/log.txt')"), "data/2026/log.txt was used"),
    "a copy": (reading("open('copy.txt')", "import shutil", "shutil.copy2('/content/numbers.txt', 'copy.txt')"), USED),
    "a shell command": (reading("open('copy.txt')", "!cp /content/drive/MyDrive/numbers.txt copy.txt"), USED),
    "an upload": (reading("io.BytesIO(uploaded['Numbers.txt'])", "import io", "from google.colab import files", "uploaded = files.upload()"), "asks for an upload"),
    "an address": (reading("pd.read_csv('SERVER/numbers.txt?raw=true', header=None)[0]", PANDAS), USED),
    "an address under urls": (reading("urlopen('SERVER/export?id=7')", "from urllib.request import urlopen"), ""),
    "urlretrieve": (reading("open('a.txt')", "import urllib.request", "urllib.request.urlretrieve('SERVER/numbers.txt', 'a.txt')"), USED),
    "requests": (reading("requests.get('SERVER/numbers.txt').text.split()", "import requests"), USED),
    "wget": (reading("open('in/numbers.txt')", "!mkdir in && cd in && wget -q SERVER/numbers.txt"), USED),
    "wget to an absolute path": (reading("open('DISK/in/a.txt')", "!wget 'SERVER/export?id=7' -O DISK/in/a.txt"), ""),
    "curl": (["%%bash\ncurl -sL SERVER/numbers.txt > a.txt", *reading("open('a.txt')")], USED),
    "its own file comes first": (["open('numbers.txt', 'w').write('10 15 7 0')", *reading("open('numbers.txt').read().split()"), "assert len(numbers) == 4"], ""),
    "appends to the course's file": (["print(0, file=open('DISK/numbers.txt', 'a'), flush=True)", *reading("open('DISK/numbers.txt')"), "assert len(numbers) == 4"], USED),
    "a scratch file by an absolute path": (reading("pd.read_csv('DISK/out/a.csv')['n']", PANDAS, "pd.DataFrame({'n': [10, 15, 7]}).to_csv('DISK/out/a.csv')"), ""),
    "tidies up after itself": ([*RIGHT, "import os, shutil, sqlite3\nos.makedirs('DISK/a/b')\nsqlite3.connect('DISK/a/b/c.db').execute('create table t (n)').connection.close()\nos.rename('DISK/a/b/c.db', 'DISK/a/d.db')\nassert sorted(os.listdir('DISK/a')) == ['b', 'd.db']\nshutil.rmtree('DISK/a')"], ""),
    "Colab's folder is its own": (reading("open('a.txt')", "import shutil", "shutil.copy('data/numbers.txt', 'C:/a.txt')", "shutil.move('C:/a.txt', 'a.txt')", "assert open('/content/a.txt')"), ""),
    "Kaggle's folder of data sets": (reading("open(glob.glob('/kaggle/input/*/numbers.txt')[0])", "import glob, os, pathlib", "assert len(list(pathlib.Path('/kaggle/input').rglob('numbers.txt'))) == 1 and 'numbers.txt' in os.listdir('../input')"), ""),
    "a download that is skipped if the file is there": (reading("open('copy.txt')", OS, "if not os.path.exists('numbers.txt'):", "    !wget SERVER/numbers.txt", "!cp numbers.txt copy.txt"), USED),
    "a shell command with a space in its path": (reading("open('copy.txt')", r"!cp /content/drive/My\ Drive/numbers.txt copy.txt"), USED),
    "a download inside a shell's if": (["%%bash\nif [ ! -f a.txt ]; then wget -q SERVER/numbers.txt -O a.txt; fi", *reading("open('a.txt')")], USED),
    "moves the file": (reading("open('a.txt')", OS, "os.rename('numbers.txt', 'a.txt')"), USED),
    "copies the course's own files": (reading("open('backup/numbers.txt')", "import shutil", "shutil.copy('data/numbers.txt', '.')", "shutil.copytree('data', 'backup')"), ""),
    "a search finds only what is there": ([*RIGHT, "import os, pathlib\nassert len(list(pathlib.Path('data').rglob('numbers.txt'))) == 1\nassert not any(map(os.path.exists, ['clean/numbers.txt', 'data/2025/numbers.txt']))"], ""),
    "its own results under a course file's name": ([*RIGHT, "import os\nos.mkdir('out')\nprint(1, file=open('out/numbers.txt', 'a'), flush=True)\nassert open('out/numbers.txt').read() == '1\\n'\nos.remove('out/numbers.txt')\nos.makedirs('DISK/empty')\nassert os.listdir('DISK/empty') == []"], ""),
    "an exercise on file errors": ([*RIGHT, "import os\nfor act in (lambda: open('gone/a.txt', 'w'), lambda: os.chdir('gone'), lambda: os.listdir('/gone/away'), lambda: open('data/2025/numbers.txt')):\n    try:\n        act()\n    except FileNotFoundError:\n        continue\n    assert False"], ""),
    "functions go to other processes": ([*RIGHT, "import os, pickle, time\nassert all(pickle.loads(pickle.dumps(f)) is f for f in (open, os.listdir, os.path.isfile, time.sleep))"], ""),
    "patterns and pipes in a shell": ([*RIGHT, "import subprocess\nassert {subprocess.getoutput(\"awk '/15/' data/numbers.txt | tr 5 6\") for _ in range(40)} == {'16'}"], ""),
    "an unused import of an absent library": (reading("np.loadtxt('data/numbers.txt')", "import absent_library as absent, numpy as np", "from numpy import absent_name"), "cannot import absent_library"),
}  # fmt: skip

NOT_FINDING_IT = {
    "a name that fits two files": (reading("open('log.txt')"), "error", "reads 'log.txt', which could be data/2025/log.txt or data/2026/log.txt."),
    "a name that fits none": (reading("np.loadtxt('C:/Users/ann/number.csv')", NUMPY), "error", "there is no such file. The course's files are: data/numbers.txt, "),
    "an absent library that is used": (reading("absent.load()", "import absent_library as absent"), "error", "line 2 stopped with ModuleNotFoundError: No module named 'absent_library'"),
}  # fmt: skip

# These pass on the student's machine, with a warning, and cannot pass in the sandbox. Each has both messages.
ONLY_AT_HOME = {
    "a file on their disk": (reading("open('DISK/' + name)", "name = 'mine.txt'"), "Grading cannot see your computer", "there is no such file"),
    "an address": (reading("pd.read_csv('SERVER/mine.txt', header=None)[0]", PANDAS), "Grading has no network", "needs the network for 'SERVER/mine.txt'"),
    "a downloader that tries again": (reading("fetch()", "import requests, time", "def fetch():\n    for _ in range(5):\n        try:\n            return requests.get('SERVER/mine.txt').text.split()\n        except OSError as error:\n            time.sleep(20)\n            last = error\n    raise last"), "Grading has no network", "needs the network"),
}  # fmt: skip
