"""A Streamlit app that draws in parts, with the pauses of slow queries between them."""

import time

import streamlit as st

st.title("Stock")
st.metric("Crates in the sheds", 60)
time.sleep(0.4)
st.table([{"shed": f"Shed-{n}", "capacity": 500 + n} for n in range(5)])
time.sleep(2)
st.dataframe([{"name": f"Crate-{n}", "weight": 1000 + n} for n in range(60)])
st.code("print('the harbour ledger')")
st.write("The count is complete.")
