AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: the-loop, which makes coding agents follow a team's own process on GitHub

Parameters:
  Architecture:
    Description: What the functions were built for.
    Type: String
    AllowedValues: [arm64, x86_64]
    Default: arm64
  AlarmEmail:
    Description: Who is told of alarms. Empty tells nobody.
    Type: String
    Default: ""
  LogDays:
    Description: How long logs are kept.
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731]
    Default: 30
  LogLevel:
    # A coarser level would make Lambda drop the lines that carry metrics.
    Description: DEBUG also logs each delivery and each call to GitHub.
    Type: String
    AllowedValues: [INFO, DEBUG]
    Default: INFO
  SharedFiles:
    Description: Objects in another bucket that the config may name by s3:// URL, as BUCKET/PREFIX*.
    Type: String
    Default: ""
  OidcIssuer:
    Description: Who signs the tokens of GitHub Actions jobs. Empty is the usual issuer of each repository's host.
    Type: String
    Default: ""

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasSharedFiles: !Not [!Equals [!Ref SharedFiles, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    LoggingConfig: {LogGroup: !Ref Logs, LogFormat: JSON, ApplicationLogLevel: !Ref LogLevel, SystemLogLevel: WARN}
    Environment:
      Variables:
        THE_LOOP_TABLE: !Ref Table
        THE_LOOP_BUCKET: !Ref Bucket
        # Secrets are SecureString parameters, which CloudFormation cannot make. deploy.sh does.
        THE_LOOP_SECRETS_PATH: !Sub /the-loop/${AWS::StackName}

Resources:
  # Storage

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: osk, AttributeType: S}
        - {AttributeName: dpk, AttributeType: S}
        - {AttributeName: dsk, AttributeType: S}
        - {AttributeName: lpk, AttributeType: S}
        - {AttributeName: lsk, AttributeType: S}
        - {AttributeName: rpk, AttributeType: S}
        - {AttributeName: gpk, AttributeType: S}
        - {AttributeName: bpk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      LocalSecondaryIndexes:
        - IndexName: order
          KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: osk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: dpk, KeyType: HASH}, {AttributeName: dsk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list
          KeySchema: [{AttributeName: lpk, KeyType: HASH}, {AttributeName: lsk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [v, card]}
        - IndexName: by-repo
          KeySchema: [{AttributeName: rpk, KeyType: HASH}, {AttributeName: lsk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [v, card]}
        - IndexName: by-loop
          KeySchema: [{AttributeName: gpk, KeyType: HASH}, {AttributeName: lsk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [v, card]}
        - IndexName: by-both
          KeySchema: [{AttributeName: bpk, KeyType: HASH}, {AttributeName: lsk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [v, card]}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules: [{Status: Enabled, NoncurrentVersionExpiration: {NoncurrentDays: 90}}]
      # Through EventBridge, because a bucket that names a function that names the bucket is a cycle.
      NotificationConfiguration: {EventBridgeConfiguration: {EventBridgeEnabled: true}}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /the-loop/${AWS::StackName}
      RetentionInDays: !Ref LogDays

  # The front door

  Gateway:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: WebhookRoute
    Properties:
      ApiId: !Ref Gateway
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 50, ThrottlingBurstLimit: 100}
      # A limit of its own, so that a busy client of the API costs no deliveries.
      RouteSettings:
        POST /gh-webhook: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 500}

  WebhookIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Gateway
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt WebhookFunction.Arn
      PayloadFormatVersion: "2.0"

  WebhookRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Gateway
      RouteKey: POST /gh-webhook
      Target: !Sub integrations/${WebhookIntegration}

  WebhookPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref WebhookFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Gateway
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Gateway
      RouteKey: $default
      Target: !Sub integrations/${ApiIntegration}

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Gateway}/*

  # Functions

  WebhookFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-webhook
      Description: Checks a delivery's signature and stores its event
      CodeUri: ../target/lambda/webhook/bootstrap.zip
      Role: !GetAtt WebhookRole.Arn
      Timeout: 10
      MemorySize: 256

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-dispatch
      Description: Works off the mailboxes that have new mail
      CodeUri: ../target/lambda/dispatch/bootstrap.zip
      Role: !GetAtt DispatchRole.Arn
      Timeout: 65
      # It mostly waits for GitHub, and waiting is billed by the megabyte.
      MemorySize: 128
      Events:
        NewMail:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Table.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 100
            ParallelizationFactor: 10
            # The sweep finds what is given up here, whereas a batch that is retried stalls its shard.
            MaximumRetryAttempts: 1
            MaximumRecordAgeInSeconds: 300
            FilterCriteria:
              Filters:
                - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"sk": {"S": [{"prefix": "mail#"}]}}}}'

  PollFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-poll
      Description: Polls GitHub, and sweeps up what is due
      CodeUri: ../target/lambda/poll/bootstrap.zip
      Role: !GetAtt PollRole.Arn
      Timeout: 60
      MemorySize: 256
      # The next minute's invocation is the retry.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        EveryMinute:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-poll
            ScheduleExpression: rate(1 minute)
            Input: "{}"
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}

  ValidateFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-validate
      Description: Checks the files in the bucket, and makes a good set active
      CodeUri: ../target/lambda/validate/bootstrap.zip
      Role: !GetAtt ValidateRole.Arn
      Timeout: 60
      MemorySize: 512
      Events:
        FilesChanged:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.s3]
              detail-type: [Object Created, Object Deleted]
              detail: {bucket: {name: [!Ref Bucket]}, object: {key: [{prefix: config/}]}}

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Description: Answers the command line, agents and browsers
      CodeUri: ../target/lambda/api/bootstrap.zip
      Role: !GetAtt ApiRole.Arn
      Timeout: 29
      MemorySize: 512
      Environment:
        Variables:
          THE_LOOP_OIDC_ISSUER: !Ref OidcIssuer

  # Permissions

  LoggingPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt Logs.Arn}]

  # For the three functions that decide events and call GitHub.
  EnginePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:Query"]
            Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/*"]
          - Effect: Allow
            Action: s3:GetObject
            Resource: [!Sub "${Bucket.Arn}/bundles/*", !Sub "${Bucket.Arn}/uploads/*"]
          # Without this, S3 calls a missing object forbidden.
          - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
          # The config names secrets of its own, for notifications and `x-` modules.
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/the-loop/${AWS::StackName}/*
          - Effect: Deny
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/the-loop/${AWS::StackName}/THE_LOOP_GH_WEBHOOK_SECRET*

  NoTokensPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: ssm:GetParameter
            Resource:
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/the-loop/${AWS::StackName}/THE_LOOP_TOKEN
              - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/the-loop/${AWS::StackName}/THE_LOOP_WORKER_TOKEN

  WebhookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LoggingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["item#*"]}}
              - Effect: Allow
                Action: ssm:GetParameter
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/the-loop/${AWS::StackName}/THE_LOOP_GH_WEBHOOK_SECRET*

  DispatchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LoggingPolicy, !Ref EnginePolicy, !Ref NoTokensPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"]
                Resource: !GetAtt Table.StreamArn
              # This action takes no resource.
              - {Effect: Allow, Action: "dynamodb:ListStreams", Resource: "*"}

  PollRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LoggingPolicy, !Ref EnginePolicy, !Ref NoTokensPolicy]

  ValidateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LoggingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "dynamodb:Query", Resource: !Sub "${Table.Arn}/index/list"}
              - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
              - {Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${Bucket.Arn}/bundles/*"}
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${Bucket.Arn}/*
                  - !If [HasSharedFiles, !Sub "arn:${AWS::Partition}:s3:::${SharedFiles}", !Ref AWS::NoValue]

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LoggingPolicy, !Ref EnginePolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Bucket.Arn}/bundles/*", !Sub "${Bucket.Arn}/uploads/*"]

  # Alarms

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  SlowAcknowledgementAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Deliveries are acknowledged slowly, and GitHub gives up after ten seconds.
      Namespace: TheLoop
      MetricName: AcknowledgementTime
      Dimensions: [{Name: Deployment, Value: !Ref Table}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The webhook or the API is failing. Run `the-loop doctor`.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Gateway}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 4
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  OldMailAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An event has waited over five minutes to be decided. Run `the-loop doctor`.
      Namespace: TheLoop
      MetricName: MailboxAge
      Dimensions: [{Name: Deployment, Value: !Ref Table}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailedEffectsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Something was set aside after its last try. Run `the-loop doctor`.
      Namespace: TheLoop
      MetricName: FailedEffects
      Dimensions: [{Name: Deployment, Value: !Ref Table}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  GitHubBudgetAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Fewer than 500 of this hour's calls to GitHub are left.
      Namespace: TheLoop
      MetricName: GitHubCallsLeft
      Dimensions: [{Name: Deployment, Value: !Ref Table}]
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 500
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailedPollsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A repository has failed to be polled for fifteen minutes. Run `the-loop doctor`.
      Namespace: TheLoop
      MetricName: FailedPolls
      Dimensions: [{Name: Deployment, Value: !Ref Table}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  PollErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The poll function is failing, so retries and timers are late. Its log says why.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref PollFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

Outputs:
  Url:
    Description: THE_LOOP_URL. Webhooks go to /gh-webhook beneath it.
    Value: !GetAtt Gateway.ApiEndpoint
  Bucket:
    Description: The config is config/cli-config.yaml in it.
    Value: !Ref Bucket
  Table:
    Description: Also the value of the metrics' dimension.
    Value: !Ref Table
  SecretsPath:
    Description: Each secret is the SSM parameter of its name beneath this.
    Value: !Sub /the-loop/${AWS::StackName}
  AlarmTopic:
    Description: The SNS topic that alarms go to.
    Value: !Ref Alarms
