# .gitlab-ci.yml in each student's repository.
# Set the variables CHECK_URL and COURSE_URL for the group: the git addresses of this project and of the course.
check:
  image: python:3.12
  variables:
    COURSE: /tmp/course
  before_script:
    - git clone --depth 1 "$COURSE_URL" "$COURSE"
    - pip install --quiet "git+$CHECK_URL"
    - if [ -f "$COURSE/requirements.txt" ]; then pip install --quiet -r "$COURSE/requirements.txt"; fi
  script:
    - class=$(mktemp -d)
    - rm -rf graded # a student could have committed results
    - cp -R "$CI_PROJECT_DIR" "$class/student"
    - check grade "$class" --course "$COURSE" --out graded
  artifacts:
    when: always
    paths: [graded/feedback]
    reports:
      junit: graded/junit.xml
