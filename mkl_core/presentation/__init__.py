"""Every sentence that makes a claim, and every chart and document."""
