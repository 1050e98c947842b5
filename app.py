"""The Kernelscope dashboard: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from pages.common import shell

PAGES = {
    "overview": ":material/home:",
    "data": ":material/table:",
    "kernels": ":material/tune:",
    "relevance": ":material/bar_chart:",
    "calibration": ":material/target:",
    "present": ":material/co_present:",
    "predict": ":material/output:",
}


def main() -> None:
    st.set_page_config("Kernelscope", ":material/center_focus_strong:", layout="wide")
    folder = Path(__file__).parent / "pages"
    pages = [st.Page(folder / f"{name}.py", title=name.capitalize(), icon=icon) for name, icon in PAGES.items()]
    shell.run(st.navigation(pages, position="top"))


app = st.App(main)
