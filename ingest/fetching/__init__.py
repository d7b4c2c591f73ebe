"""What every archive shares: its request and command, retries, downloads and their cache, and the job's accounts."""
