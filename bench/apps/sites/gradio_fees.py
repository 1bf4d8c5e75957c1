"""A Gradio form that calculates a mooring fee, and logs each calculation in the current folder."""

from pathlib import Path

import gradio as gr


def fee(vessel, metres, season):
    total = metres * (4 if season == "Summer" else 3)
    with Path("quotes.log").open("a") as log:
        print(vessel, metres, season, total, file=log)
    return f"{vessel} pays {total} euros"


inputs = [gr.Textbox(label="Vessel"), gr.Number(label="Length"), gr.Radio(["Summer", "Winter"], label="Season")]
gr.Interface(fee, inputs, gr.Textbox(label="Fee"), submit_btn="Calculate", flagging_mode="never").launch()
