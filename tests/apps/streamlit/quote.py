"""A price calculator. Each run leaves what it was given, and what it worked out, in quote.json."""

import json
from pathlib import Path

import pandas as pd
import streamlit as st

PRICES = {"Basic": 10, "Team": 25, "Business": 40}
TAXES = {"North": 0, "East": 5, "South": 10, "West": 20}

st.title("Quote")
seats = st.number_input("Seats", min_value=1, max_value=500, value=1)
plan = st.radio("Plan", list(PRICES))
region = st.selectbox("Region", list(TAXES))
support = st.checkbox("Priority support")
months = st.slider("Months", min_value=1, max_value=12, value=1)

monthly = (seats * PRICES[plan] + 50 * support) * (100 + TAXES[region]) // 100
total = monthly * months
quote = {"seats": seats, "plan": plan, "region": region, "support": support, "months": months, "total": total}
# The file is read while the script runs, so it is replaced in one step.
Path("quote.new").write_text(json.dumps(quote))
Path("quote.new").replace("quote.json")

st.write(f"Total: {total} for {seats} x {plan}, {region}, {months} mo, {'with' if support else 'no'} support")
with st.expander("Schedule"):
    st.table(pd.DataFrame({"Paid so far": [monthly * (month + 1) for month in range(months)]}))
