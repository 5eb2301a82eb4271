import sys

from radline.cli.main import main

sys.exit(main())
