"""The buses between controller and hardware, and the register maps behind them."""
