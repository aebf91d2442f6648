# The id differs from the row that the app installs, so both can be present. Only one of them acts.
- insert:
    - id: gauge-bundle
      name: dsh-gauge
