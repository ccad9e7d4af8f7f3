"""The probe kit: small networks, chosen for what their times on a board tell about the device's constants."""
