"""The Kernelscope dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from pages.common import browser, preload, shell

PAGES = {
    "overview": ":material/home:",
    "data": ":material/table:",
    "kernels": ":material/tune:",
    "relevance": ":material/bar_chart:",
    "calibration": ":material/target:",
    "present": ":material/co_present:",
    "predict": ":material/output:",
    "check": ":material/fact_check:",
}


def main() -> None:
    folder = Path(__file__).parent / "pages"
    st.set_page_config("Kernelscope", folder / "common" / "icon.svg", layout="wide")
    pages = [st.Page(folder / f"{name}.py", title=name.capitalize(), icon=icon) for name, icon in PAGES.items()]
    shell.run(st.navigation(pages, position="top"))


app = st.App(main, middleware=[Middleware(browser.with_mark), Middleware(preload.with_hint)])
