def Empty;
