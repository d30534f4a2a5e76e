"""Runs a script in a report's page, and prints what it logs."""

import html
import re
import subprocess
from pathlib import Path

HELPERS = """
const one = (selector) => document.querySelector(selector);
const count = (selector) => document.querySelectorAll(selector).length;
const log = (name, value) => (document.title += `|${name}: ${value}`);
"""
BROWSER = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]
BROWSER += ["--disable-background-networking", "--disable-component-update", "--no-first-run"]


def drive(report, script, *options):
    driven = Path("driven.html").resolve()
    driven.write_text(f"{Path(report).read_text()}<script>{HELPERS}{script}</script>")
    page = subprocess.check_output([*BROWSER, *options, "--dump-dom", driven.as_uri()], text=True)
    print(html.unescape(re.search("<title>(.*?)</title>", page)[1]).replace("|", "\n"))
