"""A Streamlit table of berths, with a filter and a download."""

import pandas as pd
import streamlit as st

PORTS = ("Kiel", "Bergen", "Porto")
berths = pd.DataFrame({"berth": n, "port": PORTS[n % 3], "metres": 20 + n} for n in range(1, 31))

st.title("Berths")
port = st.selectbox("Port", ("All", *PORTS))
shown = berths if port == "All" else berths[berths.port == port]
st.write(f"Showing {len(shown)} berths")
st.dataframe(shown, hide_index=True)
st.download_button("Export table", shown.to_csv(index=False), "berths.csv", "text/csv")
