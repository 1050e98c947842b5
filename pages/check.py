import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.markup import part
from pages.common import shell, show
from pages.sections import check_inputs, check_results, model_in_use

shell.heading("Does the model still hold?")
model_in_use.bar()
check_inputs.take_upload()
# The inputs come last, so that they lead the page only while there is no verdict.
answer, asking, results, inputs = (st.container() for _ in range(4))
upload = check_inputs.rows()
with inputs:
    if upload:
        st.header("The rows", anchor=False)
    check_inputs.box()

with answer, shell.guarded():
    if upload is None:
        show.lead("The promise holds only for rows like the past ones. Give later rows, and see whether they are.")
        show.aside(
            "Their columns are compared with the training rows. If their outcomes are known, the promise is tested too."
        )
        raise shell.Halt
    if (file := model_in_use.chosen_file()) and file.rows and file.rows.digest == upload.digest:
        show.lead(findings.prediction.OWN_ROWS)
        raise shell.Halt
    chosen = model_in_use.current()
    with inputs:
        table = check_inputs.read(chosen, upload, answer)
    if table is None:
        raise shell.Halt
    with asking:
        later = check_inputs.Later(chosen, upload, table, check_inputs.questions(chosen, table.frame, inputs))
    check = later.check()
    st.html(part("verdict", check.verdict, findings.check.reasons(check)))
    with results:
        check_results.tabs(later, check)
